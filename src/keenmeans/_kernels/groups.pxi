# Many small fits side by side.
