"""The classroom: the lesson panel, authoring, presenter mode, the gallery and help."""
