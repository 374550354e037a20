"""Tables and pictures. Pictures need the extra [plot]."""
