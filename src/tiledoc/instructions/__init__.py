"""PTX instructions: reading them from text, their forms, and the targets that accept each."""
