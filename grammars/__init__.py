"""The shipped .lark files, as package data."""
