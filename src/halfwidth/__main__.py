from halfwidth.cli.app import main

main()
