"""The routes that people see, one module for each page. Their templates have the same names."""
