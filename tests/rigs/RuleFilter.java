import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configured;
import org.apache.nutch.net.URLFilter;

/**
 * Stands in for the plugin urlfilter-regex, which is not on Maven Central. A rule is a sign and a regular expression,
 * and the first rule that is found in a URL decides.
 */
public class RuleFilter extends Configured implements URLFilter {
  private List<String> rules;

  @Override
  public String filter(String url) {
    try {
      rules = rules != null ? rules : Files.readAllLines(Path.of(getConf().get("urlfilter.regex.file")));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    var first = rules.stream().filter(rule -> Pattern.compile(rule.substring(1)).matcher(url).find()).findFirst();
    return first.orElse("-").startsWith("+") ? url : null;
  }
}
