"""What the language model is asked about an e-mail, and how its replies are checked against the text."""
