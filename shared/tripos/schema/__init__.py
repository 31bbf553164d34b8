"""The records that every part passes around. They need nothing but Pydantic."""
