"""The desk: the sitting in a browser. It keeps no state, and acts only through `App`."""
