from swaylab.cli.main import main

main()
