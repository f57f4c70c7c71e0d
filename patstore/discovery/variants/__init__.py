"""A family's variants, one above the other: their columns, their consensus and their tree."""
