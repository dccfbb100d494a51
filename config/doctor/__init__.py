"""The checks of `hearsay doctor`. None of them changes the database or downloads anything."""
