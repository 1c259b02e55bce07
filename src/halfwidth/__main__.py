from halfwidth.cli.app import program

program()
