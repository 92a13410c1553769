"""What a script can be granted. Every check and all real I/O happen here, in the parent."""
