"""The built-in model: `mistralrs` in a child process that Hearsay starts and stops by itself.

It can't share the server's process. Loading weights holds Python's global lock for as long as it
takes, nothing but a kill interrupts the reading of a prompt, and a model that runs out of memory
would take the server with it.
"""
