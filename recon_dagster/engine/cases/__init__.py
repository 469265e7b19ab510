"""What people do with cases: read one (`story`), decide it (`decide`) or answer it (`answering`)."""
