import { Command, type Option } from 'commander';

class Subcommand extends Command {
  /** Adds options, alone or in the lists that several commands share. */
  with(...options: (Option | Option[])[]): this {
    for (const option of options.flat()) this.addOption(option);
    return this;
  }
}

/** A command with what they all have: a description, `--json` and an example in its help. */
export function command(usage: string, description: string, ...examples: string[]): Subcommand {
  const [name, ...operands] = usage.split(' ');
  return operands
    .reduce((made, operand) => made.argument(operand), new Subcommand(name))
    .description(description)
    .option('--json', 'print the result as JSON')
    .addHelpText('after', `\nExample:\n${examples.map((example) => `  veingraph ${example}`).join('\n')}`);
}
