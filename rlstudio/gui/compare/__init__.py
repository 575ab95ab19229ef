"""The Compare workspace: studies are planned, run and read here."""
