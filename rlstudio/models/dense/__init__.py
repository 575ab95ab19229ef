"""The compiled back end: plain stacks of dense layers."""
