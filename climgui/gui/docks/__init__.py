"""What lies round the panels: data, analysis, result, past results, jobs and messages."""
