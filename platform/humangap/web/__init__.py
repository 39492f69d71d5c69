"""What applies to every web request: signing in, security headers and limits."""
