"""The built-in model: llama.cpp in a child process that Hearsay starts and stops by itself.

It can't share the server's process. Loading weights holds Python's global lock for as long as it
takes, and a model that runs out of memory would take the server with it.
"""
