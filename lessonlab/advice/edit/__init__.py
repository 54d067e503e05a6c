"""What a change to the library wins, loses and saves."""
