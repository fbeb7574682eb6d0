"""What stored variables mean: their times, places, levels and members, and how files join into one record."""
