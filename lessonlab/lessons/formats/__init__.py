"""The kinds of file that hold a lesson. Each says how it is read, edited, linted and retired."""
