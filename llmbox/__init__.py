"""llmbox"""
