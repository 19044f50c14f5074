"""The decks under inputs/ obey their physics."""
