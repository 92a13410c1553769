"""The models, behind one protocol. Each SDK is imported only when it is chosen."""
