"""What each make of export means by its rows. `known` lists them."""
