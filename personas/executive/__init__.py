"""What a character does unprompted, tick by tick: thoughts, goals, activities and remarks."""
