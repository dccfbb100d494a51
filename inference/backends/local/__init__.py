"""The built-in model: llama.cpp in a child process that Hearsay starts and stops by itself."""
