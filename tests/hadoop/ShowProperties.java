import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** Prints, as Hadoop reads them, the properties that are named after the two files. */
public class ShowProperties {
  public static void main(String[] args) {
    Configuration conf = new Configuration(false);
    conf.addResource(new Path(args[0]));
    conf.addResource(new Path(args[1]));
    for (int i = 2; i < args.length; i++) {
      System.out.println(conf.get(args[i], "unset"));
    }
  }
}
