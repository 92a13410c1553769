"""The models: text in, text out. Each SDK is imported only when it is chosen."""
