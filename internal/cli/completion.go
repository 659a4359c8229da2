package cli

import "fmt"

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// completionScripts have the shell run bitween with the line so far in
// COMP_LINE, which Run answers. Where it has no answer, they offer files.
var completionScripts = map[string]string{
	"bash": "complete -o default -C bitween bitween",
	"zsh": `_bitween() {
  local -a offers=(${(f)"$(COMP_LINE="${words[1,CURRENT]}" bitween)"})
  compadd -a offers || _files
}
compdef _bitween bitween`,
	"fish": `function __bitween_offers
    COMP_LINE=(commandline -cp | string join ' ') bitween | string match -r '.+'
    or __fish_complete_path (commandline -ct)
end
complete -c bitween -f -a '(__bitween_offers)'`,
}

func (*completionCommand) Help() string {
	return `Add one line to the shell's start-up file:

  source <(bitween completion bash)   # ~/.bashrc
  source <(bitween completion zsh)    # ~/.zshrc, after compinit
  bitween completion fish | source    # ~/.config/fish/config.fish`
}

func (c *completionCommand) Run(t *terminal) error {
	_, err := fmt.Fprintln(t.out, completionScripts[c.Shell])
	return err
}
