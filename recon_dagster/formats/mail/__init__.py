"""The one mail reader. `reading` turns any saved e-mail into text, which `threads` splits into messages."""
