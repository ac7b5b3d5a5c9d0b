"""What callers can do, with the checks of role and tenant."""
