import java.util.stream.LongStream;

/** Threads, collections, a null check that the JVM makes by SIGSEGV, and a child. */
class Sum {
    public static void main(String[] arguments) throws Exception {
        long sum = LongStream.range(0, 1000000).parallel().mapToObj(Long::toString)
                .mapToLong(Long::parseLong).sum();
        String word = System.getProperty("no such property");
        try {
            word = word.trim();
        } catch (NullPointerException expected) {
            word = "caught";
        }
        Process child = new ProcessBuilder("echo", "child").start();
        System.out.print(sum + " " + word + " " + new String(child.getInputStream().readAllBytes()));
    }
}
