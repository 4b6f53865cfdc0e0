from pfdemod.tools.cli import main

main()
