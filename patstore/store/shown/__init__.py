"""What the pages, figures and scores show."""
