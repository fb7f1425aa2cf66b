"""Reading the numbers that a text spells, in digits, English and Chinese."""
