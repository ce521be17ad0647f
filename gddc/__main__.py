from gddc.cli.main import main

main()
