"""The commands. A module is named after its command, or shared by those of one subject."""
