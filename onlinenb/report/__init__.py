"""What people see: notices, the status line, summaries, metrics and the HTML report."""
