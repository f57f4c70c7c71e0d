"""What the classifiers of pieces read: of notes, figures, matches and clusters. Only the figures' values are stored."""
