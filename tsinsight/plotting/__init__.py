"""Every picture is drawn here. It needs the extra [plot]."""
