"""Git reads about a revision that has not been synced."""
