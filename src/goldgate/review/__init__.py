"""`goldgate review`: a local web app in which a person decides on cases, labels and changes."""
