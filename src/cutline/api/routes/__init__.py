"""One module a topic. The app includes the `router` of each."""
