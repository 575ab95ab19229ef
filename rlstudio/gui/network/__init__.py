"""The network editor and the views into a network, shared by Train and the Lab."""
