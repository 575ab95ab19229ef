"""The torch back end. Nothing imports it until a network needs it."""
