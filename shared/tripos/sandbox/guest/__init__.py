"""The program inside a sandbox: a supervisor, and the warm processes that snippets fork from.

Its source is sent over standard input, so that any image with Python 3.9 or later can run it. It
therefore uses only the standard library, and imports its own modules relatively.
"""
