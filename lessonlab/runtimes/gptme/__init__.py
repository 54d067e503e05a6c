"""gptme's own lesson tool."""
