"""Chat messages, tool calls and other loosely written fields, read into a Run."""
